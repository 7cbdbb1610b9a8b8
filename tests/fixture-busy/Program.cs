using System;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Busy;

/// <summary>Allocates on every core around a fixed number of live objects, until its input ends.</summary>
static class Program
{
    static Kept[] kept;

    /// <param name="args">How many objects to keep, and "Background" to run one background collection after another.</param>
    static void Main(string[] args)
    {
        kept = new Kept[int.Parse(args[0])];
        for (int i = 0; i < kept.Length; i++)
            kept[i] = new Kept { Other = kept[i / 2] };
        GC.Collect();
        GC.Collect();

        bool background = args[1] == "Background";
        for (int core = 0; core < Environment.ProcessorCount; core++)
            new Thread(() => Churn(pauses: background)) { IsBackground = true }.Start();
        if (background)
            new Thread(CollectInBackground) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }

    static void Churn(bool pauses)
    {
        var survivors = new object[20_000];
        for (uint i = 0; ; i++)
        {
            survivors[i % survivors.Length] = i % 50_000 == 0 ? new byte[100_000] : i % 3 == 0 ? new string('x', (int)(i % 90)) : new object[i % 20];
            // Hashing a locked object gives it a sync block, which a collection must keep in step with it.
            if (i % 50 == 0)
                lock (survivors[i % survivors.Length])
                    RuntimeHelpers.GetHashCode(survivors[i % survivors.Length]);
            if (pauses && i % 2000 == 0)
                Thread.Sleep(1);
        }
    }

    /// <summary>Holds a lock for as long as each collection lasts, so that a dump shows whether it fell within one.</summary>
    static void CollectInBackground()
    {
        var collecting = new Collecting();
        while (true)
        {
            long before = Math.Max(LastCollection("Background"), LastCollection("FullBlocking"));
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            // The GC may have chosen to block instead, and then the last full collection is a blocking one.
            long blocking = LastCollection("FullBlocking");
            while (Math.Max(LastCollection("Background"), blocking) <= before)
                lock (collecting)
                    Thread.Sleep(1);
        }
    }

    // .NET Standard, which this is compiled against, lacks the method.
    static long LastCollection(string kindName)
    {
        Type kind = typeof(GC).Assembly.GetType("System.GCKind");
        object info = typeof(GC).GetMethod("GetGCMemoryInfo", new[] { kind }).Invoke(null, new[] { Enum.Parse(kind, kindName) });
        return (long)info.GetType().GetProperty("Index").GetValue(info);
    }
}

class Collecting
{
}

class Kept
{
    public Kept Other;
}
