@echo off
rem Installs coverslip into .venv the first time, and then opens its pages in the browser.
setlocal
title coverslip
cd /d "%~dp0"
if not exist pyproject.toml goto not_unpacked
if exist .venv\Scripts\coverslip.exe goto serve

for %%v in (3.13 3.14 3.12 3.11) do if not exist .venv\Scripts\pip.exe py -%%v -m venv .venv 2>nul
if not exist .venv\Scripts\pip.exe goto no_python
echo Installing coverslip. This happens once, and takes a few minutes.
.venv\Scripts\python.exe -m pip install --quiet . || goto failed

:serve
rem The cases are not kept in Documents, which Windows often copies to the cloud.
.venv\Scripts\python.exe -m coverslip serve "%USERPROFILE%\coverslip-cases" --port 0 || goto failed
exit /b 0

:not_unpacked
echo Unpack the whole ZIP file first, and start this from the unpacked folder.
goto failed

:no_python
echo coverslip needs Python 3.11 to 3.14. Install 3.13 from python.org, and start this again.

:failed
pause
exit /b 1
