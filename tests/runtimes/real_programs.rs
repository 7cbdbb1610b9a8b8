//! PowerShell and ASP.NET Core, which plant nothing.

use crate::cache::Dump;
use crate::checks::{assert_same_process, check_each};
use crate::common::Json;

#[test]
fn both_readers_agree_and_an_idle_program_raises_no_finding() {
    check_each(["powershell", "aspnet-idle", "aspnet-load"], |&wanted| {
        let dump = Dump::all("linux", |variant| variant == wanted).pop().unwrap();
        let [native, dac] = dump.through_each_reader("analyze").map(|analyze| analyze.arg("--json").run().json());
        assert_same_process(&native, &dac);
        let is_busy = wanted == "aspnet-load";
        // A busy program may be dumped in the middle of a collection or an allocation.
        assert!(native["complete"] == true || is_busy, "{}", native["problems"]);
        let namespace = if wanted == "powershell" { "System.Management.Automation." } else { "Microsoft.AspNetCore." };
        assert!(native["heap"]["types"].column("name").iter().any(|name| name.starts_with(namespace)));
        assert!(native["findings"].list().is_empty() || is_busy, "{}", native["findings"]);
        assert!(native.get("signature").is_none());
    });
}
