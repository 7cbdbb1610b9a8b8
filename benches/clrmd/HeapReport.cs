using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>The "heap" and "headers" parts of clrdump's report, under the same names.</summary>
static class HeapReport
{
    // In the order of ClrMD's Generation.
    static readonly JsonEncodedText[] GenerationNames =
        Array.ConvertAll(["gen0", "gen1", "gen2", "loh", "poh", "frozen", "unknown"], (string name) => JsonEncodedText.Encode(name));

    public static void Write(ClrRuntime runtime, Utf8JsonWriter json)
    {
        var census = new HeapCensus(runtime.Heap);
        json.WriteStartObject();

        json.WriteStartObject("heap"u8);
        WriteGenerations(json, census.Types);
        json.WriteStartArray("types"u8);
        foreach (TypeRow row in census.Types.Rows.Where(row => !row.IsFree).OrderByDescending(row => Total(row).Bytes))
            WriteType(json, row);
        json.WriteEndArray();
        json.WriteEndObject();

        json.WriteStartObject("headers"u8);
        json.WriteStartArray("objects"u8);
        foreach (List<MarkedObject> segment in census.MarkedBySegment)
            foreach (MarkedObject marked in segment)
                WriteMarked(json, marked);
        json.WriteEndArray();
        json.WriteEndObject();

        json.WriteEndObject();
    }

    static Tally Total(TypeRow row) => row.ByGeneration.Aggregate((sum, tally) => sum + tally);

    static void WriteGenerations(Utf8JsonWriter json, TypeTable types)
    {
        json.WriteStartObject("generations"u8);
        for (int generation = 0; generation < GenerationNames.Length; generation++)
        {
            Tally used = default, free = default;
            foreach (TypeRow row in types.Rows)
                (row.IsFree ? ref free : ref used) += row.ByGeneration[generation];
            if (used.Objects + free.Objects == 0)
                continue;

            json.WriteStartObject(GenerationNames[generation]);
            json.WriteTally(used);
            json.WriteNumber("free_objects"u8, free.Objects);
            json.WriteNumber("free_bytes"u8, free.Bytes);
            json.WriteEndObject();
        }
        json.WriteEndObject();
    }

    static void WriteType(Utf8JsonWriter json, TypeRow row)
    {
        json.WriteStartObject();
        json.WriteString("name"u8, row.Name);
        json.WriteHex("method_table"u8, row.Type.MethodTable);
        json.WriteTally(Total(row));
        json.WriteStartObject("generations"u8);
        for (int generation = 0; generation < GenerationNames.Length; generation++)
        {
            if (row.ByGeneration[generation].Objects == 0)
                continue;
            json.WriteStartObject(GenerationNames[generation]);
            json.WriteTally(row.ByGeneration[generation]);
            json.WriteEndObject();
        }
        json.WriteEndObject();
        json.WriteEndObject();
    }

    static void WriteMarked(Utf8JsonWriter json, in MarkedObject marked)
    {
        json.WriteStartObject();
        json.WriteHex("address"u8, marked.Address);
        json.WriteString("type"u8, marked.Row.Name);
        json.WriteNumber("size"u8, marked.Size);
        json.WriteString("generation"u8, GenerationNames[(int)marked.Generation]);
        json.WriteHex("header"u8, marked.Header.Bits);
        if (marked.Header.IsThinLock)
        {
            json.WriteString("state"u8, "thin_lock"u8);
        }
        else if (marked.Header.IsHashCode)
        {
            json.WriteString("state"u8, "hash_code"u8);
            json.WriteNumber("hash_code"u8, marked.Header.Payload);
        }
        else
        {
            json.WriteString("state"u8, "sync_block"u8);
            json.WriteStartObject("sync_block"u8);
            json.WriteNumber("index"u8, marked.Header.Payload);
            json.WriteEndObject();
        }
        json.WriteEndObject();
        json.FlushIfFull();
    }
}
