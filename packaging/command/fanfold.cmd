@echo off
rem The fanfold command of a desktop build, on Windows.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\Fanfold.exe" "%~dp0..\app\bin\fanfold.js" %*
