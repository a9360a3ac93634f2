@echo off
rem Double-click this file to start riskcore. Closing its window stops riskcore.
setlocal
title riskcore
set "PATH=%PATH%;%USERPROFILE%\.local\bin"

if not exist "%~dp0pyproject.toml" (
    echo Extract the whole ZIP file first, and start this file in the extracted folder.
    pause
    exit /b 1
)

uv --version >nul 2>&1
if errorlevel 1 (
    echo riskcore needs uv, a free program that fetches Python and its libraries.
    echo Press a key to install it from astral.sh, or close this window.
    pause >nul
    powershell -NoProfile -ExecutionPolicy ByPass -Command "irm https://astral.sh/uv/install.ps1 | iex"
)

echo Starting riskcore. The first time takes a few minutes. Leave this window open.
rem A later Python would find no ready-made libraries in uv.lock.
uv run --project "%~dp0." --python ">=3.11,<3.16" riskcore %*
if errorlevel 1 pause
