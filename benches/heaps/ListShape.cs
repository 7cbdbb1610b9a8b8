namespace Heaps;

/// <summary>One linked list: as deep as a heap can be.</summary>
static class ListShape
{
    public static object Build(int length)
    {
        Link head = null;
        for (int index = 0; index < length; index++)
            head = new Link { Next = head };
        return head;
    }
}
