using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>The "reachable" part of clrdump's `retained`, and the addresses of its `objects --live`.</summary>
static class ReachableReport
{
    public static void Write(Utf8JsonWriter json, Tally reachable)
    {
        json.WriteStartObject();
        json.WriteStartObject("reachable"u8);
        json.WriteTally(reachable);
        json.WriteEndObject();
        json.WriteEndObject();
    }

    public static void WriteObjects(Utf8JsonWriter json, ClrHeap heap, MarkBits marked)
    {
        json.WriteStartObject();
        json.WriteStartArray("objects"u8);
        int segment = 0;
        foreach (ClrObject item in heap.EnumerateObjects())
        {
            // An object that can still be marked was not reached.
            if (marked.TryMark(item.Address, ref segment))
                continue;
            json.WriteStartObject();
            json.WriteHex("address"u8, item.Address);
            json.WriteEndObject();
        }
        json.WriteEndArray();
        json.WriteEndObject();
    }
}
