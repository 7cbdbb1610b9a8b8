using System;
using System.Buffers.Text;
using System.Text.Json;

namespace ClrMdDriver;

static class JsonExtensions
{
    const int FlushBytes = 64 * 1024;

    public static void WriteHex(this Utf8JsonWriter json, ReadOnlySpan<byte> name, ulong value)
    {
        json.WritePropertyName(name);
        json.WriteHexValue(value);
    }

    public static void WriteHexValue(this Utf8JsonWriter json, ulong value)
    {
        Span<byte> text = stackalloc byte[18];
        "0x"u8.CopyTo(text);
        Utf8Formatter.TryFormat(value, text[2..], out int digits, 'x');
        json.WriteStringValue(text[..(2 + digits)]);
    }

    public static void WriteTally(this Utf8JsonWriter json, Tally tally)
    {
        json.WriteNumber("objects"u8, tally.Objects);
        json.WriteNumber("bytes"u8, tally.Bytes);
    }

    /// <summary>Left alone, the writer would hold the whole document in memory.</summary>
    public static void FlushIfFull(this Utf8JsonWriter json)
    {
        if (json.BytesPending >= FlushBytes)
            json.Flush();
    }
}
