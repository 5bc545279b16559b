"""Commands that fail, in a Claude Code session."""

TYPE_ERROR = "src/cart.ts(41,7): error TS2304: Cannot find name 'discountFor'."
DIAGNOSIS = "The import of `discountFor` is missing, because it moved to the pricing module."


def fail(session, command, output, status=1):
    session.tool("Bash", {"command": command}, f"Exit code {status}\n{output}", error=True)


def mended_build(box):
    session = box.session("Add vouchers to the checkout")
    session.write("src/cart.ts", "export const total = 1\n")
    fail(session, "cd web\nnpm run build", f"> shop@1.0.0 build\ncompiling 14 modules\n{TYPE_ERROR}\ndone in 3s", 2)
    session.say(DIAGNOSIS)
    session.edit("src/cart.ts", "export", "import { discountFor } from './pricing'\nexport")
    session.bash("cd web && npm run build 2>&1 | tail -5", "compiling 15 modules")
    session.say("All done.")
    return session
