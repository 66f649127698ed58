@echo off
rem bin/te for PowerShell and cmd.exe. It looks for Python as hooks/setup_windows.js does.
setlocal
set NoDefaultCurrentDirectoryInExePath=1
set UV_PYTHON_PREFERENCE=only-managed
set "te_set_up=%~dp0..\hooks\set_up.py"
if defined TE_PYTHON goto chosen
for %%p in ("py -3" python python3 "uv run --quiet --no-project --python 3.13 python") do (
    call %%~p -I "%te_set_up%" --check >nul 2>&1
    if not errorlevel 1 (
        set "te_base=%%~p"
        goto found
    )
)
echo TokenEconomizer found no Python 3.11 or newer. To get one, run: winget install Python.Python.3.13>&2
exit /b 1

:chosen
set te_base="%TE_PYTHON%"
:found
%te_base% -I "%te_set_up%" --te %*
exit /b %errorlevel%
