using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

readonly record struct MarkedObject(ulong Address, ulong Size, TypeRow Row, Generation Generation, HeaderWord Header);

/// <summary>The heap walk: each core takes one segment at a time.</summary>
sealed class HeapCensus
{
    public TypeTable Types { get; } = new();

    /// <summary>In address order, as ClrMD sorts its segments.</summary>
    public List<MarkedObject>[] MarkedBySegment { get; }

    public HeapCensus(ClrHeap heap)
    {
        IMemoryReader memory = heap.Runtime.DataTarget.DataReader;
        MarkedBySegment = new List<MarkedObject>[heap.Segments.Length];
        int taken = -1;
        Parallel.For(0, Environment.ProcessorCount, _ =>
        {
            var types = new TypeTable();
            for (int index; (index = Interlocked.Increment(ref taken)) < heap.Segments.Length;)
                MarkedBySegment[index] = Walk(heap.Segments[index], memory, types);
            lock (Types)
                Types.Add(types);
        });
    }

    static List<MarkedObject> Walk(ClrSegment segment, IMemoryReader memory, TypeTable types)
    {
        List<MarkedObject> marked = [];
        foreach (ClrObject item in segment.EnumerateObjects())
        {
            if (!item.IsValid)
                throw new InvalidDataException($"ClrMD found no type for the object at 0x{item.Address:x}");

            TypeRow row = types.RowOf(item.Type);
            Generation generation = segment.GetGeneration(item.Address);
            ulong size = item.Size;
            row.ByGeneration[(int)generation] += new Tally(1, size);
            if (row.IsFree)
                continue;

            var header = new HeaderWord(memory.Read<uint>(item.Address - sizeof(uint)));
            if (header.IsMarked)
                marked.Add(new MarkedObject(item.Address, size, row, generation, header));
        }
        return marked;
    }
}
