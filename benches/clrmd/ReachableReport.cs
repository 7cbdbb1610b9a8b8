using System.Text.Json;

namespace ClrMdDriver;

/// <summary>The "reachable" part of clrdump's `retained`.</summary>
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
}
