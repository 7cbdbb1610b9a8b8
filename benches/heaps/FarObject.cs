using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Heaps;

/// <summary>The object that `roots` and `inspect` are asked about: one that a search from the root finds late.</summary>
static class FarObject
{
    /// <summary>Valid until the next collection. Not inlined, so that no live stack slot makes the object a root.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long AddressUnder(object root)
    {
        object far = root;
        while (LastChildOf(far) is { } child)
            far = child;

        // A handle is the address of a slot that holds the object's address.
        var handle = GCHandle.Alloc(far);
        long address = Marshal.ReadIntPtr(GCHandle.ToIntPtr(handle)).ToInt64();
        handle.Free();
        return address;
    }

    static object LastChildOf(object parent) => parent switch
    {
        object[] array => Array.FindLast(array, element => element != null),
        Link link => link.Next,
        _ => null,
    };
}
