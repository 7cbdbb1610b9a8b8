namespace ClrMdDriver;

/// <summary>The 32 bits before an object.</summary>
readonly record struct HeaderWord(uint Bits)
{
    const uint HashOrSyncBlockBit = 0x0800_0000;
    const uint HashBit = 0x0400_0000;
    const uint PayloadMask = 0x03FF_FFFF;

    // Older runtimes keep the depth in the top of this field, but it is 0 when there is no owner.
    const uint ThinLockOwnerMask = 0xFFFF;

    public bool IsMarked => (Bits & (HashOrSyncBlockBit | ThinLockOwnerMask)) != 0;

    public bool IsThinLock => IsMarked && (Bits & HashOrSyncBlockBit) == 0;

    public bool IsHashCode => (Bits & (HashOrSyncBlockBit | HashBit)) == (HashOrSyncBlockBit | HashBit);

    /// <summary>The hash code or the sync block's index.</summary>
    public uint Payload => Bits & PayloadMask;
}
