using System.Runtime.CompilerServices;

namespace Heaps;

/// <summary>Objects that each have a hash code in their header.</summary>
static class HashedShape
{
    sealed class Key { }

    public static object Build(int count)
    {
        var keys = new Key[count];
        for (int index = 0; index < count; index++)
        {
            keys[index] = new Key();
            RuntimeHelpers.GetHashCode(keys[index]);
        }
        return keys;
    }
}
