@echo off
rem bin/te for PowerShell and cmd.exe.
setlocal
set NoDefaultCurrentDirectoryInExePath=1
set "te_set_up=%~dp0..\hooks\set_up.py"
set "te_note=%LOCALAPPDATA%\tokeneconomizer\state\python"
if defined TE_HOME set "te_note=%TE_HOME%\state\python"
set te_base="%TE_PYTHON%"
if defined TE_PYTHON goto found

rem The note is UTF-8. Where this console misreads it, any other Python reads it instead.
set te_built=
if exist "%te_note%" set /p te_built=<"%te_note%"
set te_base="%te_built%"
if exist "%te_built%" goto found

for %%p in ("py -3" python python3 "uv run --quiet --no-project --python 3.13 python") do (
    call %%~p -I "%te_set_up%" --check >nul 2>&1
    if not errorlevel 1 (
        set "te_base=%%~p"
        goto found
    )
)
>&2 echo It found no Python 3.11 or newer. Run `winget install Python.Python.3.13`, then open a new terminal.
exit /b 1

:found
%te_base% -E -X utf8 "%te_set_up%" --te %*
exit /b %errorlevel%
