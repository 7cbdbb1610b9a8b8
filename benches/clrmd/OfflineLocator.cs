using System.Collections.Immutable;
using System.Runtime.InteropServices;
using Microsoft.Diagnostics.Runtime;

namespace ClrMdDriver;

/// <summary>Finds nothing. It replaces ClrMD's default locator, which asks a symbol server.</summary>
sealed class OfflineLocator : IFileLocator
{
    public string FindPEImage(string fileName, int buildTimeStamp, int imageSize, bool checkProperties) => null;

    public string FindPEImage(
        string fileName,
        SymbolProperties archivedUnder,
        ImmutableArray<byte> buildIdOrUUID,
        OSPlatform originalPlatform,
        bool checkProperties) => null;
}
