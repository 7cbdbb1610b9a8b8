using System.Collections.Generic;
using System.Linq;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>Marks as ClrMD's users do: on one core, with a set of the addresses seen.</summary>
static class PlainMarker
{
    public static Tally Mark(ClrHeap heap)
    {
        var seen = new HashSet<ulong>();
        var pending = new Stack<ulong>(heap.EnumerateRoots().Select(root => root.Object.Address).Where(root => root != 0 && seen.Add(root)));
        Tally found = default;
        while (pending.TryPop(out ulong address))
        {
            ClrObject item = heap.GetObject(address);
            found += new Tally(1, item.Size);
            foreach (ulong reference in Marker.ReferencesOf(item))
                if (seen.Add(reference))
                    pending.Push(reference);
        }
        return found;
    }
}
