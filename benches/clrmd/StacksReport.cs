using System.Collections.Generic;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>Every thread's managed stack. On one core, because the DAC walks one stack at a time.</summary>
static class StacksReport
{
    public static void Write(ClrRuntime runtime, Utf8JsonWriter json)
    {
        Dictionary<ulong, string> signatures = [];
        json.WriteStartObject();
        json.WriteStartArray("threads"u8);
        foreach (ClrThread thread in runtime.Threads)
        {
            json.WriteStartObject();
            json.WriteNumber("id"u8, thread.ManagedThreadId);
            json.WriteNumber("os_id"u8, thread.OSThreadId);
            json.WriteStartArray("stack"u8);
            foreach (ClrStackFrame frame in thread.EnumerateStackTrace())
            {
                if (frame.Method is not ClrMethod method)
                    continue;
                if (!signatures.TryGetValue(method.MethodDesc, out string signature))
                    signatures[method.MethodDesc] = signature = method.Signature;
                json.WriteStartObject();
                json.WriteString("method"u8, signature);
                json.WriteEndObject();
            }
            json.WriteEndArray();
            json.WriteEndObject();
            json.FlushIfFull();
        }
        json.WriteEndArray();
        json.WriteEndObject();
    }
}
