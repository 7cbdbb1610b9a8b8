using System;
using System.Runtime.InteropServices;

namespace Heaps;

/// <summary>Pinned objects with a free block after each, so that most of the heap is free.</summary>
static class FragmentedShape
{
    const int GapSpread = 600;
    const int LargeGapBytes = 100_000;
    const int ObjectsPerLargeGap = 1000;

    public static object Build(int count)
    {
        var random = new SeededRandom();
        var pinned = new object[count];
        var gaps = new object[count];
        for (int index = 0; index < count; index++)
        {
            bool isLarge = index % ObjectsPerLargeGap == 0;
            pinned[index] = new byte[isLarge ? LargeGapBytes : sizeof(long)];
            gaps[index] = new byte[isLarge ? 2 * LargeGapBytes : random.Below(GapSpread)];
        }
        // Pinned only once they are old, or every collection on the way would visit each handle.
        GC.Collect();
        GC.Collect();
        foreach (object item in pinned)
            GCHandle.Alloc(item, GCHandleType.Pinned);
        Array.Clear(gaps, 0, count);
        GC.Collect();
        return pinned;
    }
}
