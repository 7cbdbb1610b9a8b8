using System;
using System.Threading;

namespace Busy;

/// <summary>Allocates on every core around a fixed number of live objects, until its input ends.</summary>
static class Program
{
    static Kept[] kept;

    /// <param name="args">How many objects to keep, and "background" to run one background collection after another.</param>
    static void Main(string[] args)
    {
        kept = new Kept[int.Parse(args[0])];
        for (int i = 0; i < kept.Length; i++)
            kept[i] = new Kept { Other = kept[i / 2] };
        GC.Collect();
        GC.Collect();

        bool background = args[1] == "background";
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
            if (pauses && i % 2000 == 0)
                Thread.Sleep(1);
        }
    }

    static void CollectInBackground()
    {
        while (true)
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
    }
}

class Kept
{
    public Kept Other;
}
