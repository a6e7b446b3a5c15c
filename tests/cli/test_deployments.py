"""Names for processes in containers, for generated code, and from debuginfod."""

import collections
import http.server
import re
import shutil
import socket
import subprocess
import threading

from support import TAKT, Case, needs, needs_recording, needs_root

SCRIPT = """
function hotLoop(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
while (process.cpuUsage().user < 500000) hotLoop(100000);
"""
JAVA = """
public class Hot {
    static int hotLoop(int n) { int x = 0; for (int i = 0; i < n; i++) x = x * 31 ^ i; return x; }
    public static void main(String[] words) {
        int sum = 0;
        for (int i = 0; i < 5000; i++) sum += hotLoop(100000);
        System.out.println(sum);
    }
}
"""


@needs_recording
class Deployment(Case):
    def record(self, *arguments):
        return self.takt("record", "-e", "cpu-clock:u", "-o", "data", *arguments)

    def names(self):
        text = self.takt("script", "-i", "data", "-G", "-F", "ip,sym").stdout
        return [line.split(None, 1)[1].strip() for line in text.splitlines() if line.strip()]

    def assert_hottest(self, name):
        self.assertIn(name, collections.Counter(self.names()).most_common(1)[0][0])

    def build_stripped(self, name="service", *flags):
        """Returns the build id, and leaves the symbols in NAME.debug."""
        self.compile("deployed.c", "-O1", "-g", "-Wl,--build-id", *flags, output=name)
        self.run_program("objcopy", "--only-keep-debug", name, f"{name}.debug")
        self.run_program("strip", name)
        return re.search(r"Build ID: (\w+)", self.run_program("readelf", "-n", name).stdout)[1]


@needs("unshare", "objcopy")
class Containers(Deployment):
    UNSHARE = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]

    def setUp(self):
        super().setUp()
        if self.run_program(*self.UNSHARE, "mount", "-t", "tmpfs", "-", "/tmp", status=None).stderr:
            self.skipTest("namespaces are not allowed here")

    def contained(self, command):
        """The working directory stays in reach, though /tmp is the container's own."""
        return [*self.UNSHARE, "sh", "-ec", f"mount -t tmpfs - /tmp; {command}"]

    def service(self, seconds, *flags):
        """A stripped program with its debug file, at a path where the host has another."""
        self.compile("deployed.c", "-O1", "-DSPIN=impostor", *flags, output="app")
        self.compile("deployed.c", "-O1", "-g", *flags, output="inner")
        self.run_program("objcopy", "--only-keep-debug", "inner", "inner.debug")
        self.run_program("objcopy", "-S", "--add-gnu-debuglink=inner.debug", "inner")
        return self.contained(
            f"mkdir -p {self.dir}; cp inner {self.dir}/app; cp inner.debug {self.dir};"
            f"rm inner inner.debug; exec {self.dir}/app {seconds}"
        )

    def start_service(self):
        process = subprocess.Popen(self.service(60), cwd=self.dir, stdout=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        process.stdout.readline()
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            return process, children.read().strip()

    def test_launched(self):
        self.record("--", *self.service(0.3))
        self.assert_hottest("serve_requests")

    def test_launched_without_build_id(self):
        self.record("--", *self.service(0.3, "-Wl,--build-id=none"))
        self.assert_hottest("serve_requests")

    def test_attached_and_then_gone(self):
        process, pid = self.start_service()
        self.record("-p", pid, "--", "sleep", "0.5")
        process.kill()
        process.stdout.read()
        self.assert_hottest("serve_requests")

    @needs_root
    def test_whole_machine(self):
        self.record("-a", "--", *self.service(0.3))
        self.assertIn("serve_requests", self.names())

    @needs_root
    def test_chroot(self):
        (self.dir / "jail/tmp").mkdir(parents=True)
        self.compile("deployed.c", "-O1", "-static", output="jail/app")
        self.record("--", "sh", "-c", "chroot jail /app; chroot jail /app jit")
        shutil.rmtree(self.dir / "jail")
        self.assertLessEqual({"serve_requests", "first", "second"}, set(self.names()))

    @needs_root
    def test_map_of_an_unrelated_user(self):
        self.compile("deployed.c", "-O1")
        script = "mount -t tmpfs - /tmp; install -o 4321 /dev/null /tmp/perf-1.map; chmod -t /tmp"
        unshare = [word for word in self.UNSHARE if word != "--map-root-user"]
        result = self.record("--", *unshare, "sh", "-ec", f"{script}; exec ./deployed jit")
        self.assertIn("another user", result.stderr)
        self.assertNotIn("first", self.names())

    @needs("perf")
    def test_perf_recording_while_the_process_lives(self):
        process, pid = self.start_service()
        self.perf("record", "-BN", "-e", "cpu-clock:u", "-o", "data", "-p", pid, "sleep", "0.5")
        self.assert_hottest("serve_requests")
        process.kill()
        process.stdout.read()
        self.assertNotIn("impostor", self.names())

    def test_reused_address_has_the_name_of_its_time(self):
        self.compile("deployed.c", "-O1")
        self.record("--", *self.contained("exec ./deployed jit"))
        names = [name for name in self.names() if name in ("first", "second")]
        self.assertEqual(names, sorted(names))
        self.assertAlmostEqual(names.count("first") / len(names), 0.5, delta=0.15)
        self.assertNotIn(b"never_run", (self.dir / "data").read_bytes())

    def test_killed_recorder_keeps_names(self):
        self.compile("deployed.c", "-O1")
        script = '"$@"; sleep 0.5; kill -9 $PPID'
        command = ["sh", "-c", script, "sh", *self.contained("exec ./deployed jit")]
        self.run_program(TAKT, "record", "-e", "cpu-clock:u", "-o", "data", *command, status=-9)
        self.assertLessEqual({"first", "second"}, set(self.names()))

    @needs("node")
    def test_node(self):
        (self.dir / "hot.js").write_text(SCRIPT)
        self.record("--", *self.contained("exec node --perf-basic-prof - <hot.js"))
        self.assert_hottest("hotLoop")

    @needs("java", "javac")
    def test_java(self):
        (self.dir / "Hot.java").write_text(JAVA)
        self.run_program("javac", "Hot.java")
        flags = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline"
        self.record("--", *self.contained(f"cp Hot.class /tmp; exec java {flags} -cp /tmp Hot"))
        self.assert_hottest("Hot.hotLoop")


@needs("objcopy")
class Debuginfod(Deployment):
    def setUp(self):
        super().setUp()
        self.files, self.asked = {}, []
        test = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                test.asked.append(self.path)
                body = test.files.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*")
        self.env.pop("DEBUGINFOD_TIMEOUT", None)
        self.build_id = self.build_stripped()
        self.record("./service", "0.1")

    def serve(self, kind, name):
        self.files[f"/buildid/{self.build_id}/{kind}"] = (self.dir / name).read_bytes()

    def test_only_a_reader_asks(self):
        self.serve("debuginfo", "service.debug")
        self.assertEqual(self.asked, [])
        self.assert_hottest("serve_requests")
        self.assertNotIn(f"/buildid/{self.build_id}/executable", self.asked)

    def test_missing_binary(self):
        self.serve("debuginfo", "service.debug")
        self.serve("executable", "service")
        (self.dir / "service").unlink()
        shutil.rmtree(self.dir / "cache")
        self.assert_hottest("serve_requests")

    def test_another_build_is_refused(self):
        self.build_stripped("other", "-DSPIN=impostor")
        self.serve("debuginfo", "other.debug")
        result = self.takt("script", "-i", "data")
        self.assertNotIn("impostor", result.stdout)
        self.assertIn(self.build_id, result.stderr)

    def test_unused_without_the_variable(self):
        self.serve("debuginfo", "service.debug")
        del self.env["DEBUGINFOD_URLS"]
        result = self.takt("script", "-i", "data", env=dict(self.env, LD_DEBUG="files"))
        self.assertIn("libc.so", result.stderr)
        self.assertNotRegex(result.stderr, "libdebuginfod|libcurl")
        self.assertEqual(self.asked, [])

    def test_silent_server_gets_one_warning(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
            result = self.takt("script", "-i", "data", timeout=60)
        self.assertEqual(result.stderr.count("debuginfod servers"), 1)
