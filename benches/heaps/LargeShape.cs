namespace Heaps;

/// <summary>Arrays in the large object heap: buffers, strings, and arrays of references that are mostly null.</summary>
static class LargeShape
{
    const int MinBytes = 85_000;
    const int ByteSpread = 230_000;
    const int SlotsPerReference = 100;

    public static object Build(int count)
    {
        var random = new SeededRandom();
        var large = new object[count];
        for (int index = 0; index < count; index++)
        {
            int bytes = MinBytes + random.Below(ByteSpread);
            large[index] = (index % 3) switch
            {
                0 => new byte[bytes],
                // Of one letter, so that duplicates and near duplicates differ only in length.
                1 => new string('x', bytes / sizeof(char)),
                _ => SparseReferences(bytes / sizeof(long)),
            };
        }
        return large;
    }

    static Link[] SparseReferences(int length)
    {
        var links = new Link[length];
        for (int index = 0; index < length; index += SlotsPerReference)
            links[index] = new Link();
        return links;
    }
}
