#!/usr/bin/env bash
# The Java compiler, compiling one generated source many times in one JVM.
set -euo pipefail
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"
cat >Work.java <<'END'
import java.nio.file.*;
public class Work {
	public static void main(String[] arguments) throws Exception {
		StringBuilder source = new StringBuilder("import java.util.*; class Unit {");
		for (int i = 0; i < 200; i++)
			source.append("List<String> f" + i + "(List<Integer> x) { return x.stream()"
				+ ".filter(n -> n > " + i + ").map(n -> \"n\" + n).toList(); }");
		Files.writeString(Path.of("Unit.java"), source + "}");
		for (int round = 0; round < 8; round++)
			javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, "Unit.java");
	}
}
END
java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Work.java
