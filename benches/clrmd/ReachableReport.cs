using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>The "reachable" part of clrdump's `retained`, and if asked for, the address of each such object.</summary>
static class ReachableReport
{
    public static void Write(ClrRuntime runtime, Utf8JsonWriter json, bool withAddresses)
    {
        var marker = new Marker(runtime.Heap);
        json.WriteStartObject();
        json.WriteStartObject("reachable"u8);
        json.WriteTally(marker.Reachable);
        json.WriteEndObject();
        if (withAddresses)
        {
            json.WriteStartArray("addresses"u8);
            foreach (ulong address in marker.Marked.Addresses())
            {
                json.WriteHexValue(address);
                json.FlushIfFull();
            }
            json.WriteEndArray();
        }
        json.WriteEndObject();
    }
}
