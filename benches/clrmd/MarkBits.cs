using System;
using System.Linq;
using System.Numerics;
using System.Threading;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>A set of objects that all cores share: a bit for each place in a segment where one could start.</summary>
sealed class MarkBits
{
    const int WordBits = 64;

    readonly ulong[] starts;
    readonly ulong[][] bitsBySegment;
    readonly int alignmentShift;

    public MarkBits(ClrHeap heap)
    {
        alignmentShift = BitOperations.Log2((uint)heap.Runtime.DataTarget.DataReader.PointerSize);
        starts = [.. heap.Segments.Select(segment => segment.Start)];
        bitsBySegment = [.. heap.Segments.Select(segment => new ulong[(segment.Length >> alignmentShift) / WordBits + 1])];
    }

    /// <summary>False if it was marked before, or is outside the heap.</summary>
    /// <param name="segment">The caller's last hit, which is tried first.</param>
    public bool TryMark(ulong address, ref int segment)
    {
        if (!Holds(segment, address))
        {
            int found = Array.BinarySearch(starts, address);
            segment = found >= 0 ? found : Math.Max(~found - 1, 0);
            if (!Holds(segment, address))
                return false;
        }
        ulong place = (address - starts[segment]) >> alignmentShift;
        ulong bit = 1ul << (int)(place % WordBits);
        ref ulong word = ref bitsBySegment[segment][place / WordBits];
        return (word & bit) == 0 && (Interlocked.Or(ref word, bit) & bit) == 0;
    }

    // The bits of one segment may reach past the start of the next.
    bool Holds(int segment, ulong address) =>
        (address - starts[segment]) >> alignmentShift < (ulong)bitsBySegment[segment].Length * WordBits
        && (segment + 1 == starts.Length || address < starts[segment + 1]);
}
