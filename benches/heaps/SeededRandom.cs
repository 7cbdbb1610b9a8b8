namespace Heaps;

/// <summary>Xorshift, since System.Random does not promise one sequence on every runtime.</summary>
sealed class SeededRandom
{
    ulong state = 0x9E3779B97F4A7C15;

    public int Below(int limit)
    {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        return (int)((state >> 32) * (ulong)limit >> 32);
    }

    public bool Chance(int percent) => Below(100) < percent;
}
