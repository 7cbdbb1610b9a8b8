using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Generics;

enum Colour : byte { Red, Green }

struct Tagged<T>(T item, long tag)
{
    public T Item = item;
    public long Tag = tag;
}

[StructLayout(LayoutKind.Explicit)]
struct Shifted(int value)
{
    [FieldOffset(4)] public int _value = value;
}

class Base<T>(T key)
{
    public KeyValuePair<T, int> Inherited = new(key, 6);
}

sealed class Bag() : Base<string>("base")
{
    public int? Some = 7, None = null;
    public Colour? Enum = Colour.Green;
    public TimeSpan? Foreign = TimeSpan.FromTicks(1234);
    public (int, (string, double)) Tuple = (1, ("inner", 2.5));
    public Tagged<Tagged<byte[]>> Nested = new(new(new byte[1], 8), 9);
    public Shifted Shifted = new(77);
}

static class Cache<T>
{
    public static object Shared;
    [ThreadStatic] public static object PerThread;
}

sealed class PerThread;

/// <summary>Fills generic structs and statics, then dies of an exception from within the core library.</summary>
static class Program
{
    static int Main()
    {
        // This leaves a type in the module's table of names, which is shaped like its table of instantiations.
        foreach (Type type in typeof(Program).Assembly.GetTypes())
            Type.GetType(type.FullName);
        // A compiled expression is a generated method, whose frame is left out without complaint.
        Expression<Func<Func<int>, int>> call = method => method() + 1;
        return Crash(call.Compile());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Crash(Func<Func<int>, int> call)
    {
        Plant();
        // The first exception, and the first trace put into words, make the library replace some of its arrays.
        try
        {
            call(LookUp);
        }
        catch (KeyNotFoundException rehearsal)
        {
            rehearsal.ToString();
        }
        // What is in gen2 afterwards was live by the GC's own judgement.
        for (int round = 0; round < 4; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return call(LookUp) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Plant() => (Cache<Bag>.Shared, Cache<Bag>.PerThread) = (new Bag(), new PerThread());

    // The additions keep the calls from becoming jumps, which leave no frame.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int LookUp() => new Dictionary<string, int>()["missing"] + 1;
}
