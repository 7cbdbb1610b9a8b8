using System;
using System.Runtime.InteropServices;
using static Win32;

/// Wine's dbghelp reads 1 KB or less at a time, each piece a round trip to wineserver: 100 s per GB.
/// This puts a cache in front of its ReadProcessMemory, and leaves the writing to it.
static unsafe class ReadCache
{
    delegate bool Reader(IntPtr process, ulong address, byte* into, ulong size, ulong* copied);

    const int BlockSize = 64 << 10, Slots = 256;
    static readonly byte* blocks = (byte*)Marshal.AllocHGlobal(Slots * BlockSize);
    static readonly (ulong Start, bool Readable)[] slots = new (ulong, bool)[Slots];
    static readonly Reader hook = Read; // Held here so that it is not collected.

    public static void Install()
    {
        const int NtHeadersOffset = 0x3C, ImportAddressTableEntry = 0xE8;
        var image = LoadLibraryW("dbghelp.dll");
        var directory = (uint*)(image + *(uint*)(image + NtHeadersOffset) + ImportAddressTableEntry);
        var imports = (IntPtr*)(image + directory[0]);
        var original = GetProcAddress(LoadLibraryW("kernel32.dll"), "ReadProcessMemory");
        for (var slot = imports; slot < imports + directory[1] / 8; slot++)
        {
            if (*slot != original)
                continue;
            Check(VirtualProtect(slot, 8, PageReadWrite, out _));
            *slot = Marshal.GetFunctionPointerForDelegate(hook);
        }
    }

    static bool Read(IntPtr process, ulong address, byte* into, ulong size, ulong* copied)
    {
        ulong offset = address % BlockSize, start = address - offset, slot = address / BlockSize % Slots;
        var block = blocks + slot * BlockSize;
        if (slots[slot].Start != start)
            slots[slot] = (start, ReadProcessMemory(process, start, block, BlockSize, null));
        if (!slots[slot].Readable || offset + size > BlockSize)
            return ReadProcessMemory(process, address, into, size, copied);
        Buffer.MemoryCopy(block + offset, into, size, size);
        if (copied != null)
            *copied = size;
        return true;
    }
}
