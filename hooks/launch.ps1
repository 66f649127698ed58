# launch.sh for Windows with no Git Bash, where the host's shell is PowerShell 5.1 or 7.
# Whatever happens, it prints a whole reply or nothing. Only the mod starts a set-up here.
param($HookEvent, $Installed, $Python = $env:TE_PYTHON)

if ("$env:TE_DISABLE" -cnotin '', '0', 'false') { exit }
$isPrompt = $HookEvent -eq 'UserPromptSubmit'
$ours = "${env:CLAUDE_PID}: *"
if ($isPrompt -and $env:TE_PROMPT -eq "${env:CLAUDE_PID}: answered ") { exit }

# Here and below, another session may have the file open for writing.
function Read-Text($path) {
    if (-not [IO.File]::Exists($path)) { return '' }
    $reader = [IO.StreamReader]::new([IO.File]::Open($path, 'Open', 'Read', 'ReadWrite'))
    $reader.ReadToEnd().TrimEnd("`n")
    $reader.Close()
}

# The same folder as tokeneconomizer/base/paths.py.
$teHome = if ($env:TE_HOME) { $env:TE_HOME } else { "$env:LOCALAPPDATA/tokeneconomizer" }
if ($teHome -match '^~($|[\\/])') { $teHome = $HOME + $teHome.Substring(1) }
$unlocked = "$teHome/ledger/unlocked.jsonl"

# The mod's Python failed at this prompt, but perhaps only after it had logged the outcome.
if ($isPrompt -and $env:TE_PROMPT -like $ours) {
    $month = "$teHome/ledger/$([DateTime]::UtcNow.ToString('s').Substring(0, 7)).jsonl"
    $others = try { [IO.Directory]::GetFiles("$teHome/ledger", 'unlocked*.jsonl') } catch { }
    foreach ($file in @($month) + $others) {
        if ((Read-Text $file).Contains($env:TE_PROMPT.Split(' ')[1])) { exit }
    }
}

# With both installs, the one that `te install` put in the user's settings runs.
$config = if ($env:CLAUDE_CONFIG_DIR) { $env:CLAUDE_CONFIG_DIR } else { "$HOME/.claude" }
if (-not $Installed -and [IO.File]::Exists((Read-Text "$config/skills/tokeneconomizer/launcher"))) {
    if ((Read-Text "$config/settings.json") -match "launch\.sh'* $HookEvent installed") { exit }
}

foreach ($note in "$env:CLAUDE_PLUGIN_DATA/environment/python", "$teHome/state/python") {
    if (-not $Python -and [IO.File]::Exists((Read-Text $note))) { $Python = Read-Text $note }
}

$fault = ''
if ($Python) {
    $code = "$PSScriptRoot/.."
    if (-not [IO.File]::Exists("$code/tokeneconomizer/__init__.py")) { $code += '/../..' }
    # Python inherits stdin, and its reply is ASCII, so PowerShell's code page changes nothing.
    $start = 'import sys; sys.path.append(sys.argv[1]); from tokeneconomizer.hook.main import main'
    try {
        $reply = (& $Python -I -S -X utf8 -c "$start; main(sys.argv[2])" $code $HookEvent) -join "`n"
        if ($LASTEXITCODE -eq 0 -and $reply -match '(?s)^(\{.*\})$|^"(.*)"$') {
            if ($reply -ne '{}') { "$($Matches[1])$($Matches[2])" }
            exit
        }
        $fault = 'environment_broken'
    } catch {
        $fault = 'environment_missing'
    }
} elseif (-not $isPrompt) { exit }

# The rest is no_python.sh.
$told = [Console]::In.ReadToEnd()
$session = "$env:CLAUDE_CODE_SESSION_ID" -replace '[^0-9a-f-]'
$whose = """session"":""$session"",""project"":"""""
$earlier = Read-Text $unlocked

function Add-Record($kind, $fields) {
    $id = [Guid]::NewGuid().ToString('N').Substring(12)
    $now = [DateTimeOffset]::UtcNow.ToUnixTimeSeconds()
    $null = [IO.Directory]::CreateDirectory("$teHome/ledger")
    # The first line break ends a torn line.
    $line = "`n{""kind"":""$kind"",""id"":""$id"",""v"":1,""ts"":$now,$whose,$fields}`n"
    $writer = [IO.StreamWriter]::new([IO.File]::Open($unlocked, 'Append', 'Write', 'ReadWrite'))
    $writer.Write($line)
    $writer.Close()
}

if ($fault -and -not $earlier.Contains("$whose,""name"":""$fault""")) {
    Add-Record fault """name"":""$fault"",""event"":""$HookEvent"",""detail"":"""""
}
if (-not $isPrompt) { exit }

$outcome, $reason = 'DIRECT SKIP', $(if ($fault) { 'fault' } else { 'no_python' })
$reply = if (-not $earlier.Contains("$whose,""outcome""")) { '"systemMessage"' }
if ($told -match '"prompt":"/tokeneconomizer[ :"]') {
    $outcome, $reason = 'BYPASS', 'slash_command'
    if ($env:CLAUDE_CODE_ENTRYPOINT -in 'cli', 'sdk-cli') { $reply = '"decision":"block","reason"' }
}
Add-Record prompt """outcome"":""$outcome"",""reason"":""$reason"""
$cause = switch ($fault) {
    '' { 'Its mod did not run, and so did not set it up. Run bin/te.cmd once, in a clone.' }
    'environment_missing' { 'Its Python is gone. Correct or unset TE_PYTHON, or run te install again.' }
}
if ($reply -and $cause -and $env:TE_TOLD -notlike $ours) { "{${reply}:""TokenEconomizer is off. $cause""}" }
