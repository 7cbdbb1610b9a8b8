using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Heaps;

/// <summary>Threads parked a few frames deep: asleep, waiting for a pulse or blocked on a lock.</summary>
static class ThreadsShape
{
    // Small, because a dump holds each stack whole.
    const int StackBytes = 256 * 1024;
    const int GateCount = 10;
    const int MinDepth = 3;
    const int DepthSpread = 7;

    static readonly object[] Gates = Enumerable.Range(0, GateCount).Select(_ => new object()).ToArray();

    public static object Build(int count)
    {
        foreach (object gate in Gates)
            Monitor.Enter(gate);

        Thread[] threads = Enumerable.Range(0, count).Select(Start).ToArray();
        while (!threads.All(thread => thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)))
            Thread.Sleep(50);
        return threads;
    }

    static Thread Start(int number)
    {
        var thread = new Thread(() => Descend(number, MinDepth + number % DepthSpread), StackBytes)
        {
            Name = $"worker {number}",
            IsBackground = true,
        };
        thread.Start();
        return thread;
    }

    // The addition keeps the recursion from becoming a loop.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int number, int depth)
    {
        if (depth > 0)
            return Descend(number, depth - 1) + 1;

        switch (number % 3)
        {
            case 0:
                Monitor.Enter(Gates[number % GateCount]);
                break;
            case 1:
                object signal = new object();
                lock (signal)
                    Monitor.Wait(signal);
                break;
            default:
                Thread.Sleep(Timeout.Infinite);
                break;
        }
        return 0;
    }
}
