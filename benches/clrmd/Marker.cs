using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>Marks all that the roots reach, depth first on every core.</summary>
sealed class Marker
{
    const int BatchLength = 256;

    readonly ClrHeap heap;
    readonly BlockingCollection<ulong[]> batches = [];
    int unfinishedBatches;

    public MarkBits Marked { get; }

    public Tally Reachable { get; private set; }

    public Marker(ClrHeap heap, IEnumerable<ulong> moreRoots)
    {
        this.heap = heap;
        Marked = new MarkBits(heap);
        int segment = 0;
        Share([.. heap.EnumerateRoots().Select(root => root.Object.Address).Concat(moreRoots).Where(root => Marked.TryMark(root, ref segment))]);
        Parallel.For(0, Environment.ProcessorCount, _ =>
        {
            try
            {
                Work();
            }
            finally
            {
                // After a failure too, or the other cores would wait for ever.
                batches.CompleteAdding();
            }
        });
    }

    void Work()
    {
        foreach (ulong[] batch in batches.GetConsumingEnumerable())
        {
            Tally found = MarkFrom(new Stack<ulong>(batch));
            lock (batches)
                Reachable += found;
            if (Interlocked.Decrement(ref unfinishedBatches) == 0)
                return;
        }
    }

    Tally MarkFrom(Stack<ulong> pending)
    {
        Tally found = default;
        int segment = 0;
        while (pending.TryPop(out ulong address))
        {
            ClrObject item = heap.GetObject(address);
            found += new Tally(1, item.Size);
            foreach (ulong reference in ReferencesOf(item))
                if (Marked.TryMark(reference, ref segment))
                    pending.Push(reference);

            if (pending.Count > 2 * BatchLength && batches.Count < Environment.ProcessorCount)
                Share([.. Enumerable.Range(0, BatchLength).Select(_ => pending.Pop())]);
        }
        return found;
    }

    // Addresses alone are faster to get, but leave out the loader allocator that a collectible type keeps alive.
    public static IEnumerable<ulong> ReferencesOf(ClrObject item) => item.Type.IsCollectible
        ? item.EnumerateReferences().Select(reference => reference.Address)
        : item.EnumerateReferenceAddresses();

    void Share(ulong[] batch)
    {
        Interlocked.Increment(ref unfinishedBatches);
        batches.Add(batch);
    }
}
