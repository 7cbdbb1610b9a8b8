using System.Collections.Generic;
using System.Linq;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>
/// From .NET 9 the GC takes each thread's list of thread-static storage as a root. ClrMD's roots have only some of its
/// entries: they lack the fields of generic types. Finding the lists takes a walk of the heap, so no timed run does it.
/// </summary>
static class ThreadStaticLists
{
    public static IEnumerable<ulong> In(ClrHeap heap)
    {
        var known = heap.EnumerateRoots().Where(root => root.RootKind == ClrRootKind.ThreadStaticVar).Select(root => root.Object.Address).ToHashSet();
        return from list in heap.EnumerateObjects()
               where list.Type?.Name == "System.Object[]" && list.EnumerateReferenceAddresses().Any(known.Contains)
               select list.Address;
    }
}
