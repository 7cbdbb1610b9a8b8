using System.Runtime.CompilerServices;
using System.Threading;

namespace Heaps;

/// <summary>Objects that each have a sync block, some of them still locked.</summary>
static class SyncBlocksShape
{
    const int HeldPercent = 10;

    sealed class Gate;

    public static object Build(int count)
    {
        var random = new SeededRandom();
        var gates = new Gate[count];
        for (int index = 0; index < count; index++)
        {
            // A header has no room for both a hash code and a lock.
            Gate gate = gates[index] = new Gate();
            RuntimeHelpers.GetHashCode(gate);
            Monitor.Enter(gate);
            if (!random.Chance(HeldPercent))
                Monitor.Exit(gate);
        }
        return gates;
    }
}
