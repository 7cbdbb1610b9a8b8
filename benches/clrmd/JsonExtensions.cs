using System;
using System.Buffers.Text;
using System.Text.Json;

namespace ClrMdDriver;

static class JsonExtensions
{
    const int FlushBytes = 64 * 1024;

    public static void WriteHex(this Utf8JsonWriter json, ReadOnlySpan<byte> name, ulong value)
    {
        Span<byte> text = stackalloc byte[18];
        "0x"u8.CopyTo(text);
        Utf8Formatter.TryFormat(value, text[2..], out int digits, 'x');
        json.WriteString(name, text[..(2 + digits)]);
    }

    /// <summary>Left alone, the writer would hold the whole document in memory.</summary>
    public static void FlushIfFull(this Utf8JsonWriter json)
    {
        if (json.BytesPending >= FlushBytes)
            json.Flush();
    }
}
