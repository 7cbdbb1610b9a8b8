namespace Heaps;

/// <summary>One array, with another object in each element: as wide as a heap can be.</summary>
static class ArrayShape
{
    public static object Build(int length)
    {
        var links = new Link[length];
        for (int index = 0; index < length; index++)
            links[index] = new Link();
        return links;
    }
}
