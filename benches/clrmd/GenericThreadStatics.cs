using System.Collections.Generic;
using System.Linq;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>
/// From .NET 9, ClrMD's roots lack the thread-static fields of generic types. Their storage is listed in the same
/// array as the storage that it does find. Finding that array takes a walk of the heap, so no timed run does it.
/// </summary>
static class GenericThreadStatics
{
    public static IEnumerable<ulong> Storage(ClrHeap heap)
    {
        var known = heap.EnumerateRoots().Where(root => root.RootKind == ClrRootKind.ThreadStaticVar).Select(root => root.Object.Address).ToHashSet();
        return from list in heap.EnumerateObjects()
               where list.Type?.Name == "System.Object[]" && list.EnumerateReferenceAddresses().Any(known.Contains)
               from storage in list.EnumerateReferenceAddresses()
               select storage;
    }
}
