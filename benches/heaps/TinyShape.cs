namespace Heaps;

/// <summary>Short lists of objects so small that hundreds of millions fit in memory.</summary>
static class TinyShape
{
    const int ListLength = 1000;

    // With one size only, the processor would predict each next address.
    const int WidePercent = 10;

    sealed class WideLink : Link
    {
        public long Value = 1;
    }

    public static object Build(int count)
    {
        var random = new SeededRandom();
        var heads = new Link[(count + ListLength - 1) / ListLength];
        for (int index = 0; index < count; index++)
        {
            ref Link head = ref heads[index / ListLength];
            head = random.Chance(WidePercent) ? new WideLink { Next = head } : new Link { Next = head };
        }
        return heads;
    }
}
