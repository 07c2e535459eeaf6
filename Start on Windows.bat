@echo off
rem Installs coverslip into .venv the first time, and then opens its pages in the browser.
setlocal
title coverslip
cd /d "%~dp0"
if not exist pyproject.toml goto not_unpacked

fc /b pyproject.toml .venv\installed-base >nul 2>&1 && goto serve
if exist .venv\Scripts\pip.exe goto install
py -3 -c "import sys; sys.exit(sys.version_info < (3, 11))" || goto no_python
py -3 -m venv .venv || goto failed

:install
echo Installing coverslip. This happens once, and takes a few minutes.
.venv\Scripts\python.exe -m pip install --quiet --editable . || goto failed
copy /b /y pyproject.toml .venv\installed-base >nul

:serve
rem The cases are not kept in Documents, which Windows often copies to the cloud.
.venv\Scripts\python.exe -m coverslip serve "%USERPROFILE%\coverslip-cases" --port 0 || goto failed
exit /b 0

:not_unpacked
echo Unpack the whole ZIP file first, and start this from the unpacked folder.
goto failed

:no_python
echo coverslip needs Python 3.11 or newer. Install it from python.org, and start this again.

:failed
pause
exit /b 1
