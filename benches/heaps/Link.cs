namespace Heaps;

/// <summary>The smallest object that refers to another.</summary>
class Link
{
    public Link Next;
}
