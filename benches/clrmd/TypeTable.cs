using System.Collections.Generic;
using System.Text.Encodings.Web;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

record struct Tally(long Objects, ulong Bytes)
{
    public static Tally operator +(Tally left, Tally right) => new(left.Objects + right.Objects, left.Bytes + right.Bytes);
}

/// <summary>What was counted of one type, with the facts that the walk needs for each object.</summary>
sealed class TypeRow(ClrType type)
{
    public readonly ClrType Type = type;
    public readonly bool IsFree = type.IsFree;
    public readonly Tally[] ByGeneration = new Tally[(int)Generation.Unknown + 1];

    JsonEncodedText? name;

    // Relaxed, or the + < > of type names would each cost ClrMD six bytes.
    public JsonEncodedText Name => name ??= JsonEncodedText.Encode(Type.Name ?? "", JavaScriptEncoder.UnsafeRelaxedJsonEscaping);
}

/// <summary>One worker's rows, behind a direct-mapped cache that is cheaper than the dictionary.</summary>
sealed class TypeTable
{
    const int CacheBits = 13;

    readonly Dictionary<ulong, TypeRow> rows = [];
    readonly TypeRow[] cache = new TypeRow[1 << CacheBits];

    public IEnumerable<TypeRow> Rows => rows.Values;

    public TypeRow RowOf(ClrType type)
    {
        ulong methodTable = type.MethodTable;
        ref TypeRow cached = ref cache[methodTable * 0x9E3779B97F4A7C15 >> (64 - CacheBits)];
        if (!ReferenceEquals(cached?.Type, type) && !rows.TryGetValue(methodTable, out cached))
            rows[methodTable] = cached = new TypeRow(type);
        return cached;
    }

    public void Add(TypeTable other)
    {
        foreach (TypeRow row in other.Rows)
        {
            Tally[] sums = RowOf(row.Type).ByGeneration;
            for (int generation = 0; generation < sums.Length; generation++)
                sums[generation] += row.ByGeneration[generation];
        }
    }
}
