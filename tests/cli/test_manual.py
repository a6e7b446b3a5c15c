"""Man pages and completion hold the commands and flags that --help shows."""

import re

from support import Case, needs
from terminal import TerminalCase


class Manual(Case):
    def commands(self):
        return re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", self.takt("--help").stdout, re.M)

    def flags(self, command):
        text = self.takt(*command.split(), "--help").stdout
        return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.M))

    def script(self, shell):
        (self.dir / shell).write_text(self.takt("help", "--completion", shell).stdout)
        return self.dir / shell

    def check_completion(self, complete):
        self.assertEqual(complete("re"), {"record", "regions", "report"})
        self.assertEqual(complete("sched "), {"record", "latency", "timehist"})
        for command in self.commands():
            self.assertEqual(complete(f"{command} --") - {"--help"}, self.flags(command), command)

    def test_flag_help_has_one_style(self):
        for command in self.commands():
            page = self.takt("help", "--man", *command.split()).stdout
            texts = re.findall(r"^\.TP\n.*\n\\&(.*)", page, re.M)
            self.assertTrue(texts, command)
            for text in texts:
                self.assertRegex(text, r"^[A-Z].*[^.]$", command)
                self.assertNotIn("the default", text, command)

    @needs("groff")
    def test_man_pages_have_every_flag(self):
        def page(*command):
            source = self.takt("help", "--man", *command).stdout
            shown = self.run_program("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n",
                                     input=source)
            self.assertEqual(shown.stderr, "")
            return shown.stdout

        self.assertIn("sched latency", self.commands())
        for command in self.commands():
            self.assertIn(f"takt-{command.replace(' ', '-')}(1)", page())
            found = set(re.findall(r"--[\w-]+", page(*command.split())))
            self.assertLessEqual(self.flags(command), found)

    def test_bash_completes(self):
        script = self.script("bash")

        def complete(line):
            code = '. "$0"; COMP_WORDS=(takt "$@"); COMP_CWORD=$#; _takt; echo "${COMPREPLY[@]}"'
            result = self.run_program("bash", "-c", code, script, *line.split(" "))
            return set(result.stdout.split())

        self.check_completion(complete)

    @needs("fish")
    def test_fish_completes(self):
        script = self.script("fish")

        def complete(line):
            text = self.run_program("fish", "--no-config", "-c",
                                    f"source {script}; complete -C 'takt {line}'").stdout
            return {row.split("\t")[0] for row in text.splitlines()}

        self.check_completion(complete)


class Mistakes(Case):
    def refusal(self, line):
        return self.takt(*line.split(), status=2).stderr

    def test_perf_users_learn_the_equivalent(self):
        for line, instead in (
            ("top -p 1", "takt record -a"),
            ("evlist", "takt report --header-only"),
            ("sched lat", "takt sched latency"),
            ("stat --log-fd 3 true", "takt stat -o /dev/fd/3"),
            ("sched map", "takt sched timehist --trace"),
            ("report --hierarchy", "takt report --sort dso"),
            ("report -nt,", "takt report --format csv"),
            ("stat --td-level=2 true", "takt stalls"),
        ):
            self.assertIn(f"Instead: {instead}", self.refusal(line))

    def test_perf_users_learn_that_there_is_none(self):
        for line in ("trace", "sched replay", "record -b true", "script --tui"):
            self.assertRegex(self.refusal(line), r"no equivalent.*doc/takt/docs/from-perf\.md")

    def test_a_mistyped_command(self):
        self.assertIn("Did you mean record?", self.refusal("recrod"))

    def test_a_bare_file_name_needs_its_flag(self):
        self.assertNotIn("put -i", self.refusal("report some.data"))
        (self.dir / "some.data").touch()
        self.assertIn("put -i before it", self.refusal("report some.data"))

    def test_half_a_command(self):
        self.assertIn("takt sched latency", self.refusal("sched"))
        for line in ("sched --help", "help sched"):
            self.assertIn("sched latency", self.takt(*line.split()).stdout)


@needs("zsh")
class Zsh(TerminalCase):
    def test_zsh_completes(self):
        (self.dir / "_takt").write_text(self.takt("help", "--completion", "zsh").stdout)
        self.tmux("new-session", "-d", "-x", 120, "-y", 40, "zsh", "-f")
        self.addCleanup(self.tmux, "kill-server", status=None)
        self.expect("^ready", "fpath=($PWD $fpath); autoload compinit; compinit -u; echo ready\n")
        self.expect("takt sched latency", "takt sched lat", "Tab")
        self.expect("takt sched latency --pools", "--", "--poo", "Tab")
