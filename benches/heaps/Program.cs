using System;
using System.Diagnostics;
using System.Threading;

namespace Heaps;

/// <summary>Builds one heap shape, prints "ready PID" and waits to be dumped.</summary>
static class Program
{
    static object root;

    static int Main(string[] args)
    {
        Func<int, object> build = args.Length == 2 ? ShapeNamed(args[0]) : null;
        if (build == null || !int.TryParse(args[1], out int size))
        {
            Console.Error.WriteLine("usage: Heaps mixed|hashed|threads SIZE");
            return 2;
        }

        root = build(size);
        Console.WriteLine($"ready {Process.GetCurrentProcess().Id}");
        Thread.Sleep(Timeout.Infinite);
        return 0;
    }

    static Func<int, object> ShapeNamed(string name) => name switch
    {
        "mixed" => MixedShape.Build,
        "hashed" => HashedShape.Build,
        "threads" => ThreadsShape.Build,
        _ => null,
    };
}
