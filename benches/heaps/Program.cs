using System;
using System.Diagnostics;

namespace Heaps;

/// <summary>Builds one heap shape, prints "ready PID ADDRESS" and waits to be dumped, until its input ends.</summary>
static class Program
{
    static object root;

    static int Main(string[] args)
    {
        Func<int, object> build = args.Length == 2 ? ShapeNamed(args[0]) : null;
        if (build == null || !int.TryParse(args[1], out int size))
        {
            Console.Error.WriteLine("usage: Heaps mixed|hashed|threads|list|array|tiny|types|sync-blocks|large|fragmented|shop SIZE");
            return 2;
        }

        root = build(size);
        int pid = Process.GetCurrentProcess().Id;
        int collections = GC.CollectionCount(0);
        Console.WriteLine($"ready {pid} 0x{FarObject.AddressUnder(root):x}");
        Console.OpenStandardInput().ReadByte();
        if (GC.CollectionCount(0) == collections)
            return 0;
        Console.Error.WriteLine("a collection ran after the address was taken");
        return 1;
    }

    static Func<int, object> ShapeNamed(string name) => name switch
    {
        "mixed" => MixedShape.Build,
        "hashed" => HashedShape.Build,
        "threads" => ThreadsShape.Build,
        "list" => ListShape.Build,
        "array" => ArrayShape.Build,
        "tiny" => TinyShape.Build,
        "types" => TypesShape.Build,
        "sync-blocks" => SyncBlocksShape.Build,
        "large" => LargeShape.Build,
        "fragmented" => FragmentedShape.Build,
        "shop" => ShopShape.Build,
        _ => null,
    };
}
