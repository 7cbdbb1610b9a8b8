using System;
using System.Linq;

namespace Heaps;

/// <summary>A few objects of each of very many types, in random order.</summary>
static class TypesShape
{
    const int ObjectsPerType = 10;

    sealed class Pair<TFirst, TSecond>;

    public static object Build(int typeCount)
    {
        int side = (int)Math.Ceiling(Math.Sqrt(typeCount));
        Type[] arguments = typeof(object).Assembly.GetExportedTypes().Where(IsPlainClass).Take(side).ToArray();
        if (arguments.Length < side)
            throw new ArgumentOutOfRangeException(nameof(typeCount), "the core library has too few classes to pair");

        Type[] types = (from first in arguments from second in arguments select typeof(Pair<,>).MakeGenericType(first, second))
            .Take(typeCount).ToArray();
        var random = new SeededRandom();
        // The first round leaves no type without an object.
        return Enumerable.Range(0, typeCount * ObjectsPerType)
            .Select(index => Activator.CreateInstance(types[index < typeCount ? index : random.Below(typeCount)]))
            .ToArray();
    }

    static bool IsPlainClass(Type type) => type.IsClass && !type.IsAbstract && !type.ContainsGenericParameters;
}
