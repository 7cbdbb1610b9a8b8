using System;
using System.IO;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>Does clrdump's job with ClrMD, set up for its best speed, and writes JSON to stdout.</summary>
static class Program
{
    static int Main(string[] args)
    {
        Action<ClrRuntime, Utf8JsonWriter> job = JobFor(args);
        if (job == null)
        {
            Console.Error.WriteLine("usage: ClrMdDriver Analyze|Stacks|Mark|MarkPlainly|MarkAll|ListLive DUMP DAC");
            return 2;
        }

        var options = new DataTargetOptions
        {
            UseLockFreeMemoryMapReader = true,
            FileLocator = new OfflineLocator(),
            // Each thread adds two, so the default refuses a process of 5,000 threads.
            Limits = new DataTargetLimits { MaxElfProgramHeaders = ushort.MaxValue },
        };
        // Never disposed: the process is about to end, and unloading would only add to ClrMD's time.
        DataTarget target = DataTarget.LoadDump(args[1], options);
        // A Linux DAC carries no file version that ClrMD could match.
        ClrRuntime runtime = RuntimeVersion.Repair(target.ClrVersions[0], args[2]).CreateRuntime(args[2], ignoreMismatch: true);

        using Stream stdout = Console.OpenStandardOutput();
        using var json = new Utf8JsonWriter(stdout, new JsonWriterOptions { SkipValidation = true });
        job(runtime, json);
        return 0;
    }

    static Action<ClrRuntime, Utf8JsonWriter> JobFor(string[] args) => args switch
    {
        ["Analyze", _, _] => HeapReport.Write,
        ["Stacks", _, _] => StacksReport.Write,
        ["Mark", _, _] => (runtime, json) => ReachableReport.Write(json, new Marker(runtime.Heap, []).Reachable),
        ["MarkPlainly", _, _] => (runtime, json) => ReachableReport.Write(json, PlainMarker.Mark(runtime.Heap)),
        ["MarkAll", _, _] => (runtime, json) => ReachableReport.Write(json, MarkAll(runtime.Heap).Reachable),
        ["ListLive", _, _] => (runtime, json) => ReachableReport.WriteObjects(json, runtime.Heap, MarkAll(runtime.Heap).Marked),
        _ => null,
    };

    static Marker MarkAll(ClrHeap heap) => new(heap, ThreadStaticLists.In(heap));
}
