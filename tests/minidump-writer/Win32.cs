using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

/// The x64 layouts, with only the fields in use.
static unsafe class Win32
{
    public const uint DebugOnlyThisProcess = 2, Infinite = uint.MaxValue;
    public const uint ExceptionEvent = 1, ExitProcessEvent = 5;
    public const uint ErrorSeverity = 0xC0000000, AccessViolation = 0xC0000005;
    public const uint Continue = 0x10002, NotHandled = 0x80010001;
    public const uint ThreadGetContext = 8, ContextAll = 0x10001F, PageReadWrite = 4;

    [StructLayout(LayoutKind.Sequential, Size = 104)]
    public struct StartupInfo
    {
        public int Size;
    }

    [StructLayout(LayoutKind.Explicit, Size = 176)]
    public struct DebugEvent
    {
        [FieldOffset(0)] public uint Code;
        [FieldOffset(4)] public int ProcessId;
        [FieldOffset(8)] public int ThreadId;
        [FieldOffset(16)] public uint ExceptionCode; // The start of the EXCEPTION_RECORD.
        [FieldOffset(168)] public uint FirstChance;
    }

    [StructLayout(LayoutKind.Explicit, Size = 1232)]
    public struct Context
    {
        [FieldOffset(48)] public uint Flags;
    }

    [StructLayout(LayoutKind.Sequential, Pack = 4, Size = 16)]
    public struct MinidumpException
    {
        public int ThreadId;
        public void** Pointers;
    }

    public static void Check(bool succeeded)
    {
        if (!succeeded)
            throw new Win32Exception();
    }

    [DllImport("dbghelp", SetLastError = true)]
    public static extern bool MiniDumpWriteDump(
        IntPtr process, int pid, SafeFileHandle file, uint type, MinidumpException* exception, void* streams, void* callback);

    [DllImport("kernel32", SetLastError = true, CharSet = CharSet.Unicode)]
    public static extern bool CreateProcessW(
        string program, string command, void* processSecurity, void* threadSecurity, bool inheritHandles, uint flags,
        void* environment, string directory, StartupInfo* startup, IntPtr* created);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool DebugActiveProcess(int pid);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool SetEvent(IntPtr handle);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool WaitForDebugEvent(DebugEvent* e, uint milliseconds);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool ContinueDebugEvent(int pid, int threadId, uint status);

    [DllImport("kernel32")]
    public static extern IntPtr OpenThread(uint access, bool inherit, int threadId);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool GetThreadContext(IntPtr thread, Context* context);

    [DllImport("kernel32")]
    public static extern bool ReadProcessMemory(IntPtr process, ulong address, byte* into, ulong size, ulong* copied);

    [DllImport("kernel32", SetLastError = true)]
    public static extern bool VirtualProtect(void* address, ulong size, uint protection, out uint previous);

    [DllImport("kernel32", CharSet = CharSet.Unicode)]
    public static extern byte* LoadLibraryW(string name);

    [DllImport("kernel32")]
    public static extern IntPtr GetProcAddress(byte* module, string name);
}
