// A real ASP.NET Core app to dump. Usage: FixtureWeb.dll idle|load
// It prints "ready PID", and runs until its input closes. It serves only itself, on loopback.
using System;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0));
var app = builder.Build();
app.MapGet("/orders/{id}", (int id) => new { id, lines = Enumerable.Range(0, 50).Select(n => $"line {n}") });
await app.StartAsync();

var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.Single()) };
await Request(200);

if (args is ["load"])
{
    for (int i = 0; i < 8; i++)
        _ = Request(50_000);
}
await Task.Delay(1000);

Console.WriteLine($"ready {Environment.ProcessId}");
Console.In.ReadToEnd();

async Task Request(int times)
{
    for (int id = 0; id < times; id++)
        await client.GetStringAsync($"/orders/{id}");
}
