using System;
using System.Runtime.CompilerServices;

namespace Heaps;

/// <summary>Reachable objects of a few hundred types in random order, with free blocks among them.</summary>
static class MixedShape
{
    const int ChunkLength = 1000;

    // Few enough that the collector sweeps the gaps instead of compacting them away.
    const int GapPercent = 28;

    // A chain of fillers, kept alive while the heap grows so that no collection closes their gaps.
    static object[] fillers;

    public static object Build(int count)
    {
        object[][] chunks = Allocate(count);
        GC.Collect();
        GC.Collect();
        fillers = null;
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: false);
        return chunks;
    }

    // Not inlined, so that no stale stack slot holds the fillers.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static object[][] Allocate(int count)
    {
        var random = new SeededRandom();
        var factory = new ObjectFactory(random);
        var chunks = new object[(count + ChunkLength - 1) / ChunkLength][];
        for (int index = 0; index < chunks.Length; index++)
        {
            object[] chunk = chunks[index] = new object[Math.Min(ChunkLength, count - index * ChunkLength)];
            for (int slot = 0; slot < chunk.Length; slot++)
            {
                chunk[slot] = factory.Next(link: chunk[random.Below(slot)]);
                if (random.Chance(GapPercent))
                    fillers = new object[] { fillers };
            }
        }
        return chunks;
    }
}
