using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using static Win32;

/// Writes a full minidump of another x64 process.
///
///   MinidumpWriter OUT.dmp now PID                 as Task Manager does
///   MinidumpWriter OUT.dmp postmortem PID EVENT    as the AeDebug debugger, like `procdump -i`
///   MinidumpWriter OUT.dmp run COMMAND...          at its first access violation, like `procdump -e 1 -x`
static unsafe class Program
{
    // Full memory, handle data, unloaded modules, memory info and thread info.
    const uint FullDump = 0x1826;

    static void Main(string[] args)
    {
        ReadCache.Install();
        switch (args[1])
        {
            case "now":
                Dump(args[0], int.Parse(args[2]), null);
                break;
            case "postmortem":
                Check(DebugActiveProcess(int.Parse(args[2])));
                // The crashed process waits for this, then raises its exception again.
                Check(SetEvent((IntPtr)long.Parse(args[3])));
                DumpAtFault(args[0]);
                break;
            case "run":
                StartDebugging(string.Join(" ", args.Skip(2).Select(arg => $"\"{arg}\"")));
                DumpAtFault(args[0]);
                break;
            default:
                throw new ArgumentException($"unknown mode {args[1]}");
        }
    }

    static void Dump(string path, int pid, MinidumpException* exception)
    {
        using var process = Process.GetProcessById(pid);
        using var file = File.Create(path);
        Check(MiniDumpWriteDump(process.Handle, pid, file.SafeFileHandle, FullDump, exception, null, null));
    }

    static void StartDebugging(string command)
    {
        var startup = new StartupInfo { Size = sizeof(StartupInfo) };
        var created = stackalloc IntPtr[3];
        Check(CreateProcessW(null, command, null, null, true, DebugOnlyThisProcess, null, null, &startup, created));
    }

    // The debugged process ends when this one does.
    static void DumpAtFault(string path)
    {
        DebugEvent e;
        while (true)
        {
            Check(WaitForDebugEvent(&e, Infinite));
            if (e.Code == ExitProcessEvent)
                throw new InvalidOperationException("the program exited without a fault");
            if (e.Code == ExceptionEvent && (e.FirstChance == 0 || e.ExceptionCode == AccessViolation))
                break;
            // Notifications are swallowed: Wine loses RBP when a debugged program catches an exception.
            bool isError = e.Code == ExceptionEvent && e.ExceptionCode >= ErrorSeverity;
            Check(ContinueDebugEvent(e.ProcessId, e.ThreadId, isError ? NotHandled : Continue));
        }

        var buffer = stackalloc byte[sizeof(Context) + 15];
        var context = (Context*)(((ulong)buffer + 15) & ~15ul);
        context->Flags = ContextAll;
        Check(GetThreadContext(OpenThread(ThreadGetContext, false, e.ThreadId), context));
        var pointers = stackalloc void*[] { &e.ExceptionCode, context };
        var exception = new MinidumpException { ThreadId = e.ThreadId, Pointers = pointers };
        Dump(path, e.ProcessId, &exception);
    }
}
