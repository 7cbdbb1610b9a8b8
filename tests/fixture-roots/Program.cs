using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Roots;

/// <summary>Holds objects by many handles and by many deep stacks, until its input ends.</summary>
static class Program
{
    static readonly SemaphoreSlim Parked = new(0);

    /// <param name="args">How many threads, how many frames the first has, and how many handles each makes.</param>
    static void Main(string[] args)
    {
        int threads = int.Parse(args[0]), deepest = int.Parse(args[1]), handles = int.Parse(args[2]);
        for (int i = 0; i < threads; i++)
        {
            int frames = i == 0 ? deepest : 1;
            new Thread(() => { MakeHandles(handles); Descend(frames, ref MakeField()); }, i == 0 ? 2 << 20 : 256 << 10) { IsBackground = true }.Start();
        }
        for (int i = 0; i < threads; i++)
            Parked.Wait();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }

    static void MakeHandles(int count)
    {
        for (int i = 0; i < count; i++)
            GCHandle.Alloc(new InHandle());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Descend(int frames, ref int field)
    {
        object held = Make();
        if (frames > 1)
            Descend(frames - 1, ref field);
        else
        {
            Parked.Release();
            Thread.Sleep(Timeout.Infinite);
        }
        GC.KeepAlive(held);
        field++;
    }

    /// <summary>Not inlined, or the object could live in the frame itself.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static object Make() => new OnStack();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref int MakeField() => ref new ByField().Field;
}

class InHandle { }

class OnStack { }

/// <summary>Held only by a pointer into it.</summary>
class ByField
{
    public int Field;
}
