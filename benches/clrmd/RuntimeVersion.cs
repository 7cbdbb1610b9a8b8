using System;
using System.IO;
using System.Text;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>
/// ClrMD takes recent Linux runtimes for version 0.0, and then leaves the thread statics of .NET 9 and 10 out of its roots.
/// </summary>
static class RuntimeVersion
{
    static ReadOnlySpan<byte> Marker => "@(#)Version "u8;

    /// <summary>The same runtime, with its DAC's version if it had none.</summary>
    public static ClrInfo Repair(ClrInfo found, string dacPath) => found.Version.Major != 0
        ? found
        : new ClrInfo(found.DataTarget, found.ModuleInfo, StampedIn(dacPath))
        {
            Flavor = found.Flavor,
            IsSingleFile = found.IsSingleFile,
            BuildId = found.BuildId,
            DebuggingLibraries = found.DebuggingLibraries,
            ContractDescriptorAddress = found.ContractDescriptorAddress,
        };

    static Version StampedIn(string path)
    {
        ReadOnlySpan<byte> file = File.ReadAllBytes(path);
        int marker = file.IndexOf(Marker);
        if (marker < 0)
            throw new InvalidDataException($"{path} states no version");
        ReadOnlySpan<byte> rest = file[(marker + Marker.Length)..];
        return Version.Parse(Encoding.ASCII.GetString(rest[..rest.IndexOfAnyExcept("0123456789."u8)]));
    }
}
