using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Heaps;

sealed class Node<TFirst, TSecond>
{
    public object Link;
    public TFirst First = default;
    public TSecond Second = default;
}

/// <summary>Makes objects whose type and size a heap walker cannot predict.</summary>
sealed class ObjectFactory
{
    const int NodePercent = 70;
    const int StringLengthLimit = 40;
    const int ArrayLengthLimit = 7;

    static readonly Type[] FieldTypes =
    {
        typeof(bool), typeof(byte), typeof(char), typeof(short), typeof(int), typeof(uint),
        typeof(float), typeof(long), typeof(double), typeof(DateTime), typeof(TimeSpan),
        typeof(object), typeof(string), typeof(Uri), typeof(Guid), typeof(decimal),
        typeof(DateTimeOffset), typeof(KeyValuePair<string, long>),
    };

    readonly SeededRandom random;

    readonly Func<object, object>[] nodeMakers =
        (from first in FieldTypes
         from second in FieldTypes
         select Instantiate<Func<object, object>>(nameof(NewNode), first, second)).ToArray();

    readonly Func<int, object>[] arrayMakers =
        FieldTypes.Select(element => Instantiate<Func<int, object>>(nameof(NewArray), element)).ToArray();

    public ObjectFactory(SeededRandom random) => this.random = random;

    /// <summary>A node that refers to <paramref name="link"/>, a string or an array.</summary>
    public object Next(object link)
    {
        if (random.Chance(NodePercent))
            return nodeMakers[random.Below(nodeMakers.Length)](link);

        // Never of length 0, which would give the one shared empty string.
        if (random.Chance(50))
            return new string('x', 1 + random.Below(StringLengthLimit));

        return arrayMakers[random.Below(arrayMakers.Length)](random.Below(ArrayLengthLimit));
    }

    static object NewNode<TFirst, TSecond>(object link) => new Node<TFirst, TSecond> { Link = link };

    static object NewArray<TElement>(int length) => new TElement[length];

    static TDelegate Instantiate<TDelegate>(string method, params Type[] arguments) where TDelegate : Delegate =>
        (TDelegate)typeof(ObjectFactory)
            .GetMethod(method, BindingFlags.NonPublic | BindingFlags.Static)
            .MakeGenericMethod(arguments)
            .CreateDelegate(typeof(TDelegate));
}
